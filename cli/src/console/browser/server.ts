// Asking the server, and telling the user.
const TOAST_MS = 12_000;
let fading: ReturnType<typeof setTimeout> | undefined;

export function element<Wanted extends HTMLElement>(selector: string, within: ParentNode = document): Wanted {
  const found = within.querySelector<Wanted>(selector);
  if (!found) throw new Error(`The page has no ${selector}. Load it again.`);
  return found;
}

export function toast(text: string): void {
  const box = element('#toast');
  box.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => box.replaceChildren(), TOAST_MS);
}

/** Rejects with the problem's own words. A proxy answers an ended login with a redirect, which is no success. */
export async function ask(address: string | URL, init?: RequestInit): Promise<Response> {
  const response = await fetch(address, { ...init, redirect: 'error' }).catch(() => {
    throw new Error('The console does not answer, or your login has ended. Load the page again.');
  });
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `The console answered with HTTP ${response.status}.`);
}

export async function markupAt(address: string | URL): Promise<string> {
  return (await ask(address)).text();
}
