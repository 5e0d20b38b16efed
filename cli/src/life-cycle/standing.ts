/** Where something that takes the controller a while stands. The first line says so, and any others say more. */
export interface Standing {
  state: 'running' | 'succeeded' | 'failed';
  lines: string[];
}

export function standing(state: Standing['state'], ...lines: string[]): Standing {
  return { state, lines };
}
