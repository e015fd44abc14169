// Mocha loads tests with require(). A static import would so put a second, clashing copy of the certificate
// library beside the one that the webhook's code imports.
const issuer = () => import('../../packages/admission/src/certificates/issue.ts');

type Issuer = Awaited<ReturnType<typeof issuer>>;

export const issueAuthority: Issuer['issueAuthority'] = async (...args) =>
  (await issuer()).issueAuthority(...args);

export const issueServing: Issuer['issueServing'] = async (...args) => (await issuer()).issueServing(...args);
