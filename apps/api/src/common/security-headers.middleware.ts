import type { RequestHandler } from 'express';

// Nothing is loaded from elsewhere, no text becomes a script, and no other page may frame these.
const POLICY =
  "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; object-src 'none'; frame-ancestors 'none'";

export const securityHeaders: RequestHandler = (_request, response, next) => {
  response.setHeader('content-security-policy', POLICY).setHeader('referrer-policy', 'same-origin');
  next();
};
