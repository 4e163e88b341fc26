// A plugin for `nest build`, which runs only tsc. It bundles the dashboard too, as the API serves it.
import { execSync } from 'node:child_process';

export function before() {
  execSync('npm run --silent build:dashboard', { stdio: 'inherit' });
  // Nest expects a transformer of source files.
  return () => (file) => file;
}
