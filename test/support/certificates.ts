import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { scratchFolder } from './scratch.js';

/** A certificate authority made by `openssl`, which ends with the test. */
export function authority() {
  const folder = scratchFolder();
  let serial = 0;
  const create = (...args) => {
    const [cert, key] = ['crt', 'key'].map((ending) => join(folder, `${serial}.${ending}`));
    const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1'.split(' ');
    const files = ['-subj', `/CN=test-${serial++}`, '-out', cert, '-keyout', key];
    execFileSync('openssl', [...request, ...files, ...args], { stdio: 'pipe' });
    return { cert, key };
  };
  const root = create();
  return {
    ca: root.cert,
    /** The files of a certificate for names such as `DNS:localhost,IP:127.0.0.1`. */
    issue: (names) =>
      create('-CA', root.cert, '-CAkey', root.key, '-addext', `subjectAltName=${names}`),
  };
}
