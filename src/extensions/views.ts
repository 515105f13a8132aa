import { Extensions, type Found, type Status } from "./discovery.js";
import { permissionNames } from "./manifest.js";
import type { Place } from "./state.js";

export interface ExtensionView {
  id: string;
  version: string | null;
  description: string;
  status: Status;
  active: boolean;
  /** Why it is not active, and what to do about that. */
  reason: string | null;
  fix: string | null;
  path: string;
  bundled: boolean;
  provides: { capability: string; provider_id: string }[];
  permissions: string[];
  required_capabilities: string[];
}

/** `onTrial` is for a version that is not yet where the installed one is, and so shares its id. */
export function extensionView(extensions: Extensions, found: Found, onTrial = false): ExtensionView {
  const { id, manifest, folder, bundled } = found;
  const obstacle = onTrial && found.manifest ? extensions.withheld(found) : extensions.obstacle(found);
  return {
    id,
    version: manifest?.version ?? null,
    description: manifest?.description ?? "",
    status: obstacle?.status ?? "active",
    active: !obstacle,
    reason: obstacle?.reason ?? null,
    fix: obstacle?.fix ?? null,
    path: folder,
    bundled,
    provides: manifest?.provides.map(({ capability, provider_id }) => ({ capability, provider_id })) ?? [],
    permissions: manifest ? permissionNames(manifest.permissions) : [],
    required_capabilities: manifest?.required_capabilities ?? [],
  };
}

/** `available` are the bundled extensions that are not installed. */
export function listExtensions(place: Place): { extensions: ExtensionView[]; available: ExtensionView[] } {
  const extensions = new Extensions(place);
  const views = extensions.all().map((found) => extensionView(extensions, found));
  return {
    extensions: views.filter(({ status }) => status !== "not_installed"),
    available: views.filter(({ status }) => status === "not_installed"),
  };
}
