// Registered symbols, so that they are the same however many times the package is loaded.

/** The token of the module's options. A test overrides it to keep `forRootAsync`'s factory from being called. */
export const CRONLEDGER_OPTIONS = Symbol.for('cronledger.nestjs.options');

/** The token of the attempt's `RunContext`, for a factory's `inject`. A class uses `@InjectRun()`. */
export const CRONLEDGER_RUN = Symbol.for('cronledger.nestjs.run');

export const EXPLORER = Symbol.for('cronledger.nestjs.explorer');
