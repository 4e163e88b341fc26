export * from './bullmq/job.js';
export type { BullMqTarget } from './bullmq/options.js';
export * from './bullmq/schedulers.js';
export * from './convert.js';
export * from './files.js';
export { type FormatName, FORMATS } from './formats.js';
export * from './json-schema.js';
export { findFiles, STANDARD_INPUT } from './sources.js';
