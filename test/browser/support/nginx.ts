import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { blocksOf } from '../../docs/blocks.js';
import { authority } from '../../support/certificates.js';
import { freePort } from '../../support/own-redis.js';
import { scratchFolder } from '../../support/scratch.js';

// What a system's nginx.conf provides, with every file in the test's folder.
const MAIN = `
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
  access_log off;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`).join('\n')}
  include site.conf;
}`;

/** Starts nginx with the manual's example, changing only its ports and certificate. Resolves to the URL. */
export async function behindNginx(server) {
  const port = await freePort();
  const { cert, key } = authority().issue('IP:127.0.0.1');
  let [site] = blocksOf('docs/guides/reverse-proxy.md', 'nginx');
  for (const [example, own] of Object.entries({
    'listen 443': `listen 127.0.0.1:${port}`,
    '127.0.0.1:4747': server.host,
    '/etc/ssl/ops.example.com.crt': cert,
    '/etc/ssl/ops.example.com.key': key,
  })) {
    expect(site).toContain(example);
    site = site.replace(example, own);
  }
  const folder = scratchFolder({ 'nginx.conf': MAIN, 'site.conf': site });
  const nginx = spawn('nginx', ['-p', folder, '-c', 'nginx.conf', '-e', 'stderr'], {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
  });
  let errors = '';
  nginx.stderr.on('data', (text) => (errors += text));
  await once(nginx, 'spawn');
  onTestFinished(async () => void (nginx.kill('SIGKILL') && (await once(nginx, 'exit'))));
  // It writes this once it is listening.
  await expect.poll(() => existsSync(join(folder, 'nginx.pid')) || errors).toBe(true);
  return new URL(`https://127.0.0.1:${port}/cron/`);
}
