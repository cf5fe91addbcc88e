package seal

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"

	kms "cloud.google.com/go/kms/apiv1"
	"cloud.google.com/go/kms/apiv1/kmspb"
	"google.golang.org/api/option"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

var kmsName = regexp.MustCompile(`^projects/[^/]+/locations/[^/]+/keyRings/[^/]+/cryptoKeys/[^/]+$`)

// kmsKey is a symmetric key in Cloud KMS, which wraps with its primary version and unwraps with any that is enabled.
type kmsKey struct {
	name   string
	client *kms.KeyManagementClient
}

func openKMS(name string, google func() (http.RoundTripper, error)) (wrapper, error) {
	if !kmsName.MatchString(name) {
		return nil, fmt.Errorf("write gcpkms://projects/P/locations/L/keyRings/R/cryptoKeys/K, with no version, not %q", name)
	}
	transport, err := google()
	if err != nil {
		return nil, err
	}
	client, err := kms.NewKeyManagementRESTClient(context.Background(), option.WithHTTPClient(&http.Client{Transport: transport}))
	return kmsKey{name, client}, err
}

var errCorrupted = errors.New("a key was corrupted on its way to or from Cloud KMS; try again")

func crc(data []byte) *wrapperspb.Int64Value {
	return wrapperspb.Int64(int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))))
}

func (k kmsKey) wrap(ctx context.Context, key []byte) ([]byte, error) {
	answer, err := k.client.Encrypt(ctx, &kmspb.EncryptRequest{Name: k.name, Plaintext: key, PlaintextCrc32C: crc(key)})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.name, err)
	}
	if !answer.GetVerifiedPlaintextCrc32C() || answer.GetCiphertextCrc32C().GetValue() != crc(answer.GetCiphertext()).GetValue() {
		return nil, errCorrupted
	}
	return answer.GetCiphertext(), nil
}

func (k kmsKey) unwrap(ctx context.Context, wrapped []byte) ([]byte, error) {
	answer, err := k.client.Decrypt(ctx, &kmspb.DecryptRequest{Name: k.name, Ciphertext: wrapped, CiphertextCrc32C: crc(wrapped)})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", k.name, err)
	}
	if answer.GetPlaintextCrc32C().GetValue() != crc(answer.GetPlaintext()).GetValue() {
		return nil, errCorrupted
	}
	return answer.GetPlaintext(), nil
}
