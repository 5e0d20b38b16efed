// Dialogs, and the forms that become requests to the API.
import { inspect, refresh } from './live.ts';
import { ask, element, markupAt, toast } from './server.ts';

export async function openDialog(address: string, paths: string[]): Promise<void> {
  const url = new URL(address, location.href);
  for (const path of paths) url.searchParams.append('path', path);
  const dialog = element<HTMLDialogElement>('dialog');
  dialog.innerHTML = await markupAt(url);
  if (dialog.open) element('[autofocus]', dialog).focus();
  else dialog.showModal();
}

export function closeDialog(): void {
  element<HTMLDialogElement>('dialog').close();
}

/** Each field's name is its path in the body. Those that start with `_` only steer the form. */
function bodyOf(form: HTMLFormElement, fixed: string): string {
  const body = JSON.parse(fixed);
  for (const [name, value] of new FormData(form)) {
    if (value === '' || name.startsWith('_')) continue;
    const keys = name.split('.');
    let holder = body;
    for (const key of keys.slice(0, -1)) holder = holder[key] ??= {};
    holder[keys.at(-1) ?? ''] = form.querySelector(`[type=checkbox][name="${name}"]`) ? true : value;
  }
  return JSON.stringify(body);
}

export async function send(form: HTMLFormElement): Promise<void> {
  const { action = '', body } = form.dataset;
  const submit = element<HTMLButtonElement>('button:not([type])', form);
  if (submit.ariaBusy) return;
  submit.ariaBusy = 'true';
  const headers = { 'x-kopiur-request': '1', 'content-type': 'application/json' };
  const receipt = await ask(
    action,
    body ? { method: 'POST', headers, body: bodyOf(form, body) } : { method: 'DELETE', headers },
  )
    .then((response) => response.json())
    .catch((failure) => element('[role=alert]', form).replaceChildren(failure.message));
  submit.ariaBusy = null;
  if (!receipt) return;
  closeDialog();
  if ('quiet' in form.dataset) return refresh();
  const [made] = receipt.created;
  const done = made ? `Created ${receipt.created.map(({ name }: { name: string }) => name).join(', ')}.` : 'Accepted.';
  toast(`${done} ${receipt.note ?? ''}`);
  if (made) await inspect(`${receipt.kind}/${made.namespace}/${made.name}`);
  await refresh();
}
