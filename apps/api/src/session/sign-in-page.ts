// All in one, as no other file is open to someone without the token.
export const signInPage = ({ wrong }: { wrong: boolean }): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · cronledger</title>
<link rel="icon" href="data:,">
<style>
  :root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
  body { display: grid; place-items: center; min-height: 90vh; }
  form { display: grid; gap: 0.6rem; width: min(20rem, 90vw); }
  h1 { margin: 0 0 0.6rem; font-size: 1.4rem; }
  input, button { padding: 0.55rem 0.7rem; border: 1px solid #8888; border-radius: 6px; font: inherit; }
  button { border: 0; background: #2f5fd0; color: #fff; cursor: pointer; }
  p { margin: 0; color: light-dark(#b42323, #ff8f8f); }
</style>
<form method="post">
  <h1>cronledger</h1>
  <label for="token">Token</label>
  <input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
  ${wrong ? '<p role="alert">That is not this server’s token.</p>' : ''}
  <button>Sign in</button>
</form>
`;
