import { Module } from '@nestjs/common';
import { SessionController } from './session.controller.js';
import { SignInController } from './sign-in.controller.js';

@Module({ controllers: [SignInController, SessionController] })
export class SessionModule {}
