// Does what `nest build` leaves undone, as that runs only tsc.
import { execSync } from 'node:child_process';
import { rmSync } from 'node:fs';

export function before() {
  // The API serves the dashboard.
  execSync('npm run --silent build:dashboard', { stdio: 'inherit' });
  // The command line would prefer an earlier build's bundle to the new files.
  rmSync('dist/apps/cli/src/command-line.cjs', { force: true });
  // Nest expects a transformer of source files.
  return () => (file) => file;
}
