import { Module } from '@nestjs/common';
import { CronledgerModule } from 'cronledger/nestjs';
import { Digests } from './digests';
import { Mailer } from './mailer';

@Module({
  imports: [
    CronledgerModule.forRoot({
      prefix: process.env.PREFIX,
      worker: { rootModule: process.env.INLINE ? undefined : __filename },
    }),
  ],
  providers: [Digests, Mailer],
})
export class AppModule {}
