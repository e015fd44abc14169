import { flag } from '../syntax/index.ts';
import { addressFlag, ROLE_FLAGS } from './role.ts';

export const ADMISSION_FLAGS = {
  ...ROLE_FLAGS,
  address: addressFlag(8944),
  port: flag.int(8000, "The webhook's HTTPS port; 0 takes a free one", { min: 0, max: 65_535 }),
  'listen-host': flag.string(
    '',
    'The one address that the webhook listens on. By default: only as widely as the registered address needs',
  ),

  'tls-cert-file': flag.string(
    '/etc/tls-certs/serverCert.pem',
    'The serving certificate. When no file is named and this one is missing, Snug issues its own',
  ),
  'tls-private-key': flag.string('/etc/tls-certs/serverKey.pem', "The serving certificate's key"),
  'client-ca-file': flag.string(
    '/etc/tls-certs/caCert.pem',
    "The CA that goes into the registration's caBundle. It is not used to check clients",
  ),
  'reload-cert': flag.bool(false, 'Pick up changes to those three files'),
  'certificate-secret': flag.string(
    'snug-webhook-tls',
    'The Secret in NAMESPACE through which replicas share the certificate that Snug issues',
  ),
  'certificate-lifetime': flag.duration(
    '365d',
    'How long a certificate that Snug issues lasts. It is renewed with a third of that left',
    { min: 5000, max: 3650 * 86_400_000 },
  ),
  'min-tls-version': flag.choice(
    ['tls1_2', 'tls1_3', ''],
    'tls1_2',
    'The oldest TLS version that is accepted',
  ),
  'tls-ciphers': flag.string(
    '',
    'The TLS 1.2 suites that are accepted, by IANA name, split on commas or colons',
  ),

  'register-webhook': flag.bool(true, 'Create the MutatingWebhookConfiguration, and keep it right'),
  'register-by-url': flag.bool(
    false,
    'Register a URL, and not a Service. Outside the cluster this is the default, unless --webhook-service is given',
  ),
  'webhook-service': flag.string('vpa-webhook', 'The Service in NAMESPACE to register'),
  'webhook-address': flag.string(
    '',
    'The scheme and host of the URL. By default Snug finds an address that the API server can reach',
  ),
  'webhook-port': flag.string('', 'The port of the URL, when it is not --port'),
  'webhook-timeout-seconds': flag.int(3, 'How long the API server waits for the webhook', {
    min: 1,
    max: 30,
  }),
  'webhook-failure-policy-fail': flag.bool(
    false,
    'Have the API server refuse pods and VPAs while the webhook does not answer',
  ),
  'webhook-labels': flag.string('', 'Labels for the registration, as key:value,key:value'),

  'max-allowed-cpu-boost': flag.quantity(
    '',
    "The most CPU that a startup boost raises a container's request to",
  ),

  'status-lease-name': flag.string(
    'vpa-admission-controller',
    'The Lease by which an updater sees that the webhook runs',
  ),
  'status-lease-namespace': flag.string('', "That Lease's namespace; by default NAMESPACE"),
  'status-lease-update-interval': flag.duration('10s', 'The time between renewals of that Lease', {
    min: 100,
  }),
  'self-test-interval': flag.duration(
    '1m',
    'The time between dry runs that test whether the API server reaches the webhook; 0 for none',
  ),
};
