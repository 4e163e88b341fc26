import { alert, formPage } from '../common/page.js';

export const signInPage = (problem?: string): string =>
  formPage(
    'Sign in',
    `<form method="post">
  <h1>cronledger</h1>
  <label for="token">Token</label>
  <input id="token" name="token" type="password" autocomplete="current-password" required autofocus>
  ${problem ? alert(problem) : ''}
  <button>Sign in</button>
</form>`,
  );

export const stillSignedInPage = (why: string): string =>
  formPage(
    'Sign out',
    `<form method="post">
  <h1>You are still signed in</h1>
  ${alert(`The session could not be ended: ${why}`)}
  <button>Try again</button>
</form>`,
  );
