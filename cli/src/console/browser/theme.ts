const KEY = 'kopiur-theme';

/** Without a choice, the system's applies. */
export function applyTheme(): void {
  const theme = localStorage.getItem(KEY);
  if (theme) document.documentElement.dataset.theme = theme;
}

export function switchTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  localStorage.setItem(KEY, (localStorage.getItem(KEY) ?? system) === 'dark' ? 'light' : 'dark');
  applyTheme();
}
