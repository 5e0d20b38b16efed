export { type ApiReaderOptions, type ApiRequest, type ApiResponse, apiReader } from './api-reader.ts';
export { type AppOptions, createApp } from './app.ts';
export type { OpenReader } from './deadline.ts';
export { handler as default } from './fetch.ts';
