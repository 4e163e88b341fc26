import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module';

async function bootstrap(): Promise<void> {
  const app = await NestFactory.create(AppModule, { logger: ['error'] });
  await app.enableShutdownHooks().listen(0, '127.0.0.1');
  console.log('started');
}
void bootstrap();
