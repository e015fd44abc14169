export { installCrds, type InstalledCrd } from './install.ts';
export { uninstall, type Uninstallation } from './uninstall.ts';
