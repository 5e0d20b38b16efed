// Ticking and downloading.
import { ask, element } from './server.ts';

export function tickedPaths(within: Element): string[] {
  const form = within.closest<HTMLFormElement>('[data-files]');
  const paths = form ? new FormData(form).getAll('path').map(String) : [];
  if (form && paths.length === 0) throw new Error('Tick at least one file or folder first.');
  return paths;
}

export function countTicks(form: HTMLFormElement, changed: HTMLInputElement): void {
  const boxes = [...form.querySelectorAll<HTMLInputElement>('[name=path]')];
  if ('all' in changed.dataset) for (const box of boxes) box.checked = changed.checked;
  element('output', form).textContent = `${boxes.filter(({ checked }) => checked).length} ticked`;
}

/** A browser would show a refusal as a failed download, with no reason. */
export async function download(address: string): Promise<void> {
  const { ok } = await fetch(address, { method: 'HEAD' });
  if (!ok) await ask(address);
  Object.assign(document.createElement('a'), { href: address, download: '' }).click();
}

/** One file comes as it is, and all else as a ZIP. */
export function downloadTicked(form: HTMLFormElement): Promise<void> {
  const paths = tickedPaths(form);
  const file =
    paths.length === 1 && form.querySelector('tr:has([name=path]:checked) [data-download]')?.getAttribute('href');
  const address = file || `${form.action}?${new URLSearchParams(paths.map((path) => ['path', path]))}`;
  if (address.length > 8000) throw new Error('These are too many names for one download. Tick their folder instead.');
  return download(address);
}
