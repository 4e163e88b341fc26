// Light enough for every command to load. NestJS and BullMQ come with #runtime/application.
export * from './flags.js';
export * from './locate.js';
export * from './program.js';
export * from './terminal.js';
