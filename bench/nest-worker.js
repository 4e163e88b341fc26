// A NestJS application with a no-op handler. It is its own root module, and starts only in the parent.
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { CronledgerModule, Handle, isHandlerProcess } from 'cronledger/nestjs';

class Jobs {
  noop() {}
}
Handle('noop')(Jobs.prototype, 'noop');

const worker = { rootModule: import.meta.url };

export default class App {}
Module({
  imports: [CronledgerModule.forRoot({ prefix: process.env.PREFIX, producer: false, worker })],
  providers: [Jobs],
})(App);

if (!isHandlerProcess()) await NestFactory.createApplicationContext(App);
