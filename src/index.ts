export { type CreatedExtension, createExtension, type NewExtension } from "./capabilities/scaffold.js";
export type { Packet } from "./control/should-run.js";
export type { Status } from "./control/status.js";
export type { TodoView } from "./control/views.js";
export type {
  ExecutionEnvelope,
  ProjectedTodo,
  Projection,
  Proposals,
  Provider,
  ProviderResult,
} from "./extensions/protocol.js";
export { LoopxError } from "./kernel/errors.js";
export type { LoggedEvent } from "./kernel/events.js";
export { buildTuiMultiAgentRunnerContract, type ContractInput, type RunnerContract } from "./launcher/contract.js";
export { runtimeShellCommand } from "./launcher/environment.js";
export { type LoopxProject, type NewTodo, type OpenOptions, openProject } from "./library/project.js";
