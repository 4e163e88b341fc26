// A handler's process inherits our conditions. It has no TypeScript loader, so it must run the build.
const at = process.execArgv.indexOf('cronledger-source');
if (at > 0) process.execArgv.splice(at - 1, 2);
