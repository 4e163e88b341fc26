import type { AppViewRoute } from '@bull-board/api/typings/app';
import { ExpressAdapter } from '@bull-board/express';
import { rootOf } from '../common/page.js';

// Runs before bull-board's own scripts. It is a file, as the security policy allows no inline script.
const PRELUDE = `
// bull-board needs its whole path, and behind a proxy only the browser knows that.
document.querySelector('base').setAttribute('href', new URL(document.baseURI).pathname);

// It would take these answers for an empty list. A reload brings the sign-in page, or tells of the outage.
const { send } = XMLHttpRequest.prototype;
XMLHttpRequest.prototype.send = function (body) {
  this.addEventListener('load', () => [401, 503].includes(this.status) && location.reload());
  send.call(this, body);
};
`;

const WEB_FONTS = /<link href="https:[^>]*>/g;

/** Serves bull-board's page so that it works under any path, and loads nothing from another site. */
export class BoardPage extends ExpressAdapter {
  override setEntryRoute(entry: AppViewRoute): this {
    this.app.get('/prelude.js', (_request, response) => void response.type('js').send(PRELUDE));
    this.app.get(entry.route, (request, response, next) => {
      const basePath = `${rootOf(request)}queues/`;
      const { name, params } = entry.handler({ basePath, uiConfig: this.uiConfig });
      response.render(name, params, (error: Error | null, html) => {
        if (error) next(error);
        else
          response.send(
            html.replace(WEB_FONTS, '').replace('</head>', '<script src="prelude.js"></script>$&'),
          );
      });
    });
    return this;
  }
}
