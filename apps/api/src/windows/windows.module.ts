import { Module } from '@nestjs/common';
import { WindowsController } from './windows.controller.js';

@Module({ controllers: [WindowsController] })
export class WindowsModule {}
