export { LoopxError } from "./kernel/errors.js";
