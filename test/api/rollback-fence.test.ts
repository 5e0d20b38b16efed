// The chart's admission policy for rollbacks, on a real API server.
import { afterAll, expect, it } from 'vitest';
import { fenceInstalled } from '../../cli/src/insight/doctor/rollbacks.ts';
import { createApi } from '../../controller/src/kube/client.ts';
import { loadConfig, openTransport } from '../../controller/src/kube/transport.ts';
import { View } from '../../controller/src/pass/view.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { render } from '../webhook/chart.ts';

const api = await startApiServer();
afterAll(api.stop);
