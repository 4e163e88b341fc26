import { Injectable, type NestMiddleware } from '@nestjs/common';
import express, { type RequestHandler } from 'express';
import { refuseLongNumbers } from '#core';
import { Access } from '#runtime/application';
import { whenAdmitted } from '../access/when-admitted.js';

/** Reads JSON whatever the content type, as curl's default is a form's. The guards deal with browsers. */
@Injectable()
export class JsonBodyMiddleware implements NestMiddleware {
  readonly use: RequestHandler;

  constructor(access: Access) {
    const json = express.json({ limit: '1mb', type: () => true, reviver: refuseLongNumbers });
    this.use = whenAdmitted(access, json);
  }
}
