import { deriveAllow } from "./allow/derive.js";
import { isPythonProject, makeTargets, nodeProject, type ProjectFiles, projectFiles } from "./project-files.js";

/** What a project's own files say about how to build and test it. */
export interface Toolchain {
  validate?: string;
  setup?: string;
  copy: string[];
  allow: string[];
}

type Found = Pick<Toolchain, "validate" | "setup">;

export function detectToolchain(root: string): Toolchain {
  const files = projectFiles(root);
  const found = [node, python, rust, go, make].flatMap((detect) => detect(files) ?? []);
  return {
    validate: found.find(({ validate }) => validate)?.validate,
    setup: found.flatMap(({ setup }) => setup ?? []).join(" && ") || undefined,
    copy: [".env", ".env.local", ".env.test"].filter(files.has),
    allow: deriveAllow(files),
  };
}

function node(files: ProjectFiles): Found | undefined {
  const project = nodeProject(files);
  if (!project) return undefined;
  const { tool, scripts, dependencies } = project;
  // `bun test` is Bun's own runner, and not the script.
  const runTest = tool === "bun" ? "bun run test" : `${tool} test`;
  const validate = scripts.test && !scripts.test.includes("no test specified") ? runTest : undefined;
  if (tool !== "npm") return { validate, setup: `${tool} install --frozen-lockfile` };
  if (files.has("package-lock.json")) return { validate, setup: "npm ci" };
  return { validate, setup: dependencies.length > 0 ? "npm install --no-package-lock" : undefined };
}

function python(files: ProjectFiles): Found | undefined {
  if (!isPythonProject(files)) return undefined;
  const { has, read } = files;
  const usesPytest =
    has("pytest.ini") || has("conftest.py") || /pytest/.test(read("pyproject.toml") + read("requirements.txt"));
  const tests = usesPytest || has("tests") ? "-m pytest" : "-m unittest";
  const through = (python: string, setup?: string): Found => ({ validate: `${python} ${tests}`, setup });
  if (has("uv.lock")) return through("uv run python", "uv sync --frozen");
  if (has("poetry.lock")) return through("poetry run python", "poetry install");
  if (!has("requirements.txt")) return through("python3");
  // The virtual environment ignores itself, so that it never gets into a commit.
  const setup =
    "python3 -m venv --system-site-packages .venv && echo '*' > .venv/.gitignore && .venv/bin/pip install -r requirements.txt";
  return through(".venv/bin/python", setup);
}

function rust({ has }: ProjectFiles): Found | undefined {
  return has("Cargo.toml") ? { validate: "cargo test", setup: "cargo fetch" } : undefined;
}

function go({ has }: ProjectFiles): Found | undefined {
  return has("go.mod") ? { validate: "go test ./...", setup: "go mod download" } : undefined;
}

function make(files: ProjectFiles): Found | undefined {
  const target = ["test", "check"].find((name) => name in (makeTargets(files) ?? {}));
  return target ? { validate: `make ${target}` } : undefined;
}
