package servers

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Kubernetes is an API server with no node: pods are accepted, and never run.
type Kubernetes struct {
	URL, Kubeconfig, CAFile, Token string
}

// StartKubernetes starts etcd and kube-apiserver.
func StartKubernetes(tb testing.TB) Kubernetes {
	tb.Helper()
	bin, dir, port := Installed(tb, "SPARKTUNE_TEST_KUBERNETES", "micromamba"), tb.TempDir(), FreePort(tb)
	k := Kubernetes{"https://127.0.0.1:" + port, filepath.Join(dir, "kubeconfig"), filepath.Join(dir, "apiserver.crt"), rand.Text()}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(tb, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	check(tb, err)
	for name, text := range map[string]string{
		"accounts.key": string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})),
		"tokens.csv":   k.Token + ",tester,1,system:masters\n",
		"kubeconfig": fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "test",
			"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": %q}}], "users": [{"name": "test", "user": {"token": %q}}],
			"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, k.URL, k.CAFile, k.Token),
	} {
		check(tb, os.WriteFile(filepath.Join(dir, name), []byte(strings.ReplaceAll(text, "\t", "")), 0o600))
	}
	etcd := "http://127.0.0.1:" + FreePort(tb)
	Serve(tb, dir, exists(filepath.Join(dir, "etcd", "member")), bin+"/etcd", "--data-dir=etcd",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd, "--listen-peer-urls=http://127.0.0.1:"+FreePort(tb))
	ready := func() bool {
		_, err := k.Call(http.MethodGet, "namespaces/default", "")
		return err == nil
	}
	Serve(tb, dir, ready, bin+"/kube-apiserver", "--etcd-servers="+etcd, "--cert-dir=.", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--secure-port="+port, "--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--endpoint-reconciler-type=none",
		"--watch-cache=false", "--disable-admission-plugins=ServiceAccount", "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test", "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key")
	return k
}

// Call makes a request of the core API. A PATCH's body is a merge patch.
func (k Kubernetes) Call(method, path, body string) (string, error) {
	authority, err := os.ReadFile(k.CAFile)
	if err != nil {
		return "", err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	request, err := http.NewRequest(method, k.URL+"/api/v1/"+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+k.Token)
	if request.Header.Set("Content-Type", "application/json"); method == http.MethodPatch {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		err = fmt.Errorf("%s %s: %s", method, path, answer)
	}
	return string(answer), err
}
