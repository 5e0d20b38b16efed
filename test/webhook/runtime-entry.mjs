// The published bundles, with one more route: /case judges a review against the objects that come with it.
import { memoryReader } from '../../dist/lib/shared.js';
import handler, { createApp } from '../../dist/lib/webhook.js';

export default {
  async fetch(request, env) {
    if (new URL(request.url).pathname !== '/case') return handler.fetch(request, env);
    const { existing, review } = await request.json();
    const app = createApp({ reader: () => memoryReader(existing) });
    return app.request('/validate', { method: 'POST', body: JSON.stringify(review) });
  },
};
