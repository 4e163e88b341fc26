import { type MiddlewareConsumer, Module, type NestModule } from '@nestjs/common';
import { BOARD_PATH, QueueBoardMiddleware } from './queue-board.middleware.js';

@Module({})
export class QueueBoardModule implements NestModule {
  configure(consumer: MiddlewareConsumer): void {
    consumer.apply(QueueBoardMiddleware).forRoutes(BOARD_PATH);
  }
}
