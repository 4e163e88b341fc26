import { Controller, Get } from '@nestjs/common';
import { OpenApiService } from './openapi.service.js';

@Controller('openapi.json')
export class OpenApiController {
  constructor(private readonly openApi: OpenApiService) {}

  @Get()
  getDocument(): object {
    return this.openApi.document();
  }
}
