import { lazy } from "../bindings.js";

/** The diff view brings the syntax colours with it, so it is loaded when it is first opened. */
export const openDiff = lazy(() => import("../diff/page.js"), "openDiff");
