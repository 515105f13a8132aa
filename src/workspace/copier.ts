import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { foldersUpFrom } from "../system/checkout.js";
import { isWithin } from "../system/files.js";
import { absolutePaths, pathWithin, realPath } from "./real-path.js";
import { mayNameCheckout } from "./virtualenv.js";

const LARGEST_SCRIPT = 1 << 20;

/** An entry of `copy`, and where its content really is. */
interface Entry {
  path: string;
  source: string;
}

/**
 * Copies from the checkout into a tree, so that no link leads back. What is in the way is replaced, never written
 * through. Paths are from the top of the repository.
 */
export class Copier {
  readonly entries: string[];
  private readonly tree: string;
  private readonly tracked: Set<string>;
  private readonly trackedFolders: Set<string>;

  constructor(
    private readonly top: string,
    tree: string,
    tracked: string[],
    named: string[],
  ) {
    this.tree = realPath(tree);
    // The tree's own repository must be left alone too.
    this.tracked = new Set([...tracked, ".git"]);
    this.trackedFolders = new Set([...new Set(tracked.map(dirname))].flatMap((folder) => [...foldersUpFrom(folder)]));
    this.entries = named.map((path) => this.behindTrackedLink(path));
  }

  isTracked(path: string): boolean {
    return this.tracked.has(path);
  }

  holdsTracked(path: string): boolean {
    return this.trackedFolders.has(path);
  }

  copy(path: string): void {
    const given = join(realPath(join(this.top, dirname(path))), relative(dirname(path), path));
    if (!existsSync(given) || !parentsOf(path).every((folder) => this.makeFolder(folder))) return;
    const source = lstatSync(given).isSymbolicLink() && !this.hasTargetOf(given) ? realPath(given) : given;
    this.copyPart({ path, source }, source, path);
  }

  /** An entry below a tracked link to a folder belongs where that link leads. */
  private behindTrackedLink(path: string): string {
    const link = parentsOf(path).find((folder) => this.isTracked(folder));
    const folder = link && pathWithin(this.top, realPath(join(this.top, link)));
    return link && folder !== undefined ? join(folder, relative(link, path)) : path;
  }

  private hasTargetOf(link: string): boolean {
    const target = pathWithin(this.top, resolve(dirname(link), readlinkSync(link)));
    return target !== undefined && this.willHave(target);
  }

  private willHave(path: string): boolean {
    const isCopied = this.entries.some((entry) => isWithin(path, entry));
    return isCopied || this.isTracked(path) || this.holdsTracked(path || ".");
  }

  private copyPart(entry: Entry, source: string, path: string): void {
    // A tracked file must stay as the commit has it, or the validator would not be checking that commit.
    if (this.isTracked(path) || source === this.tree) return;
    const stats = lstatSync(source, { throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      this.makeFolder(path, stats.mode);
      for (const name of readdirSync(source)) this.copyPart(entry, join(source, name), join(path, name));
    } else if (!this.holdsTracked(path) && (stats?.isFile() || stats?.isSymbolicLink())) {
      const copy = join(this.tree, path);
      if (lstatSync(copy, { throwIfNoEntry: false })) rmSync(copy, { recursive: true });
      if (stats.isFile()) this.copyFile(source, copy, stats);
      else symlinkSync(this.linkText(entry, source, copy), copy);
    }
  }

  /** False if the commit has a file or a link there. */
  private makeFolder(path: string, mode = 0o777): boolean {
    const folder = join(this.tree, path);
    const found = lstatSync(folder, { throwIfNoEntry: false });
    if (found?.isDirectory()) return path !== ".git";
    if (this.isTracked(path)) return false;
    if (found) rmSync(folder);
    mkdirSync(folder, { mode: mode | 0o700 });
    return true;
  }

  private copyFile(source: string, copy: string, { size, mode, mtimeMs }: Stats): void {
    const text = size < LARGEST_SCRIPT && mayNameCheckout(source) ? readFileSync(source, "utf8") : undefined;
    if (text !== undefined && !/[\0\ufffd]/.test(text)) writeFileSync(copy, this.relocated(text), { mode, flag: "wx" });
    else copyFileSync(source, copy, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    // Some systems copy the time too, and a build tool would take a file from the future as always new.
    if (mtimeMs > Date.now()) utimesSync(copy, new Date(), new Date());
  }

  /** Without this, a copied virtualenv would import from the checkout, and its pip would install there. */
  private relocated(text: string): string {
    return text.replace(absolutePaths(this.top), (path) => {
      const inside = pathWithin(this.top, path);
      // A script's first line cannot name a path that has a space.
      const isUnfit = /\s/.test(this.tree) && text.startsWith(`#!${path}`);
      return inside !== undefined && this.willHave(inside) && !isUnfit ? join(this.tree, inside) : path;
    });
  }

  private linkText(entry: Entry, link: string, copy: string): string {
    const text = readlinkSync(link);
    const target = resolve(dirname(link), text);
    const inside = isWithin(target, entry.source)
      ? join(entry.path, relative(entry.source, target))
      : pathWithin(this.top, target);
    if (inside === undefined) return target;
    const wanted = join(this.tree, inside);
    const isRight = !isAbsolute(text) && resolve(dirname(copy), text) === wanted;
    return isRight ? text : relative(dirname(copy), wanted) || ".";
  }
}

/** The folders above a relative path, outermost first. */
function parentsOf(path: string): string[] {
  return [...foldersUpFrom(dirname(path))].reverse().slice(1);
}
