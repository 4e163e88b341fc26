import type { Request } from 'express';

/** Whether a browser is opening this address, and so needs a page rather than JSON. */
export function wantsPage(request: Request): boolean {
  return request.method === 'GET' && (request.get('accept')?.includes('text/html') ?? false);
}

/** The way from a request's address to the server's root. It is relative, as a proxy may add a path. */
export function rootOf({ originalUrl }: Request): string {
  const [path = ''] = originalUrl.split('?');
  return '../'.repeat(path.split('/').length - 2) || './';
}

export function alert(text: string): string {
  const escaped = text.replace(/[&<]/g, (sign) => (sign === '&' ? '&amp;' : '&lt;'));
  return `<p role="alert">${escaped}</p>`;
}

/** A page with one form. It is all in one, as no other file is open to someone without the token. */
export const formPage = (title: string, form: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · cronledger</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { display: grid; place-items: center; min-height: 90vh; }
  form { display: grid; gap: 0.6rem; width: min(20rem, 90vw); }
  h1 { margin: 0 0 0.6rem; font-size: 1.4rem; }
  input, button { padding: 0.55rem 0.7rem; border: 1px solid #8888; border-radius: 6px; font: inherit; }
  button { border: 0; background: #2f5fd0; color: #fff; cursor: pointer; }
  p { margin: 0; overflow-wrap: anywhere; }
  [role=alert] { color: light-dark(#b42323, #ff8f8f); }
</style>
${form}
`;
