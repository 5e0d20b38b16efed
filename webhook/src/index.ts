export { type ApiReaderOptions, type ApiRequest, type ApiResponse, apiReader } from './api-reader.ts';
export { type AppOptions, createApp } from './app.ts';
export { handler as default } from './fetch.ts';
export type { OpenReader } from './lookups.ts';
