export { type CreatedExtension, createExtension, type NewExtension } from "./capabilities/scaffold.js";
export type {
  ExecutionEnvelope,
  ProjectedTodo,
  Projection,
  Proposals,
  Provider,
  ProviderResult,
} from "./extensions/protocol.js";
export { LoopxError } from "./kernel/errors.js";
