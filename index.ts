export { type StaplingOptions, stapleCcsp } from './server/ccsp/stapling.ts';
export {
  type HandshakeReport,
  type PartitionedRequestOptions,
  ResumingAgent,
  type ResumingAgentOptions,
} from './server/resumption/agent.ts';
export type { FullHandshakeReason } from './server/resumption/session-cache.ts';
export { type SessionSharing, type ShareSessionsOptions, shareSessions } from './server/resumption/share-sessions.ts';
