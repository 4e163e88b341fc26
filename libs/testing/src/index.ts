// What `import … from 'cronledger/testing'` gives. Every name here is a promise to users.
export type { TestClock } from './clock.js';
export { createTestLedger, type TestLedger, type TestLedgerOptions } from './test-ledger.js';
