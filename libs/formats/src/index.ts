export * from './convert.js';
export * from './files.js';
export { type FormatName, FORMATS } from './formats.js';
export * from './json-schema.js';
export { findFiles, STANDARD_INPUT } from './sources.js';
