// A client that was generated from the released OpenAPI document must keep working.
import { expect, inject, test } from 'vitest';
import { client } from '../../apps/api/test/serve.js';
import { mainOf, startNode } from '../support/processes.js';
import { single } from '../support/topologies.js';
import { breakingChanges } from './breaking-changes.js';

async function releasedDocument() {
  const program = `
    import { openApi } from './dist/apps/api/src/openapi.js';
    import { ROUTES } from './dist/apps/api/src/routes/index.js';
    console.log(JSON.stringify(openApi(ROUTES)));`;
  const { status, stdout, stderr } = await startNode(['--input-type=module'], {
    cwd: inject('released'),
    input: program,
  }).ended;
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

test('each released operation is still there, and compatible', async () => {
  const api = startNode([mainOf('api'), '--redis', (await single()).url, '--port', '0']);
  const call = client((await api.logged('serving')).url);
  await expect.poll(async () => (await call('GET /readyz')).status).toBe(200);
  const { body: document } = await call('GET /openapi.json');
  expect(breakingChanges(await releasedDocument(), document)).toEqual([]);
});

test('the comparison refuses what would break a client, and lets additions by', async () => {
  const released = await releasedDocument();
  const after = (edit) => {
    const document = structuredClone(released);
    const { get, post } = document.paths['/v1/runs'];
    const [body, result] = [post.requestBody, post.responses[201]].map(
      ({ content }) => content['application/json'].schema,
    );
    edit({ paths: document.paths, get, body, result });
    return breakingChanges(released, document);
  };
  for (const edit of [
    ({ paths }) => delete paths['/v1/runs'].post,
    ({ get }) => (get.operationId = 'other'),
    ({ get }) => get.parameters.pop(),
    ({ get }) => (get.parameters[0].required = true),
    ({ get }) => get.parameters.push({ name: 'new', in: 'query', required: true }),
    ({ body }) => body.required.push('payload'),
    ({ body }) => delete body.properties.key,
    ({ body }) => (body.properties.payload.type = 'object'),
    ({ result }) => result.required.pop(),
    ({ result }) => (result.properties.id.type = 'integer'),
  ])
    expect(after(edit), String(edit)).toHaveLength(1);

  expect(
    after(({ paths, get, body, result }) => {
      paths['/v1/new'] = { get: structuredClone(get) };
      get.summary = 'Reworded';
      get.parameters.unshift({ name: 'new', in: 'query', required: false });
      body.properties.new = result.properties.new = { type: 'string' };
      result.required.push('new');
    }),
  ).toEqual([]);
});
