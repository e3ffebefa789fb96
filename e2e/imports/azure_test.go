package imports

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/sparktune/sparktune/e2e/servers"
)

const azureAccount, azureKey = "tester", "hunter2 is the account's key"

// accountSAS lets its bearer do anything with blobs for a day.
func accountSAS() url.Values {
	expiry := time.Now().Add(24 * time.Hour).UTC().Format(time.RFC3339)
	mac := hmac.New(sha256.New, []byte(azureKey))
	mac.Write([]byte(strings.Join([]string{azureAccount, "rwlc", "b", "sco", "", expiry, "", "", "2019-12-12", ""}, "\n")))
	return url.Values{"sp": {"rwlc"}, "ss": {"b"}, "srt": {"sco"}, "se": {expiry}, "sv": {"2019-12-12"}, "sig": {base64.StdEncoding.EncodeToString(mac.Sum(nil))}}
}

func TestAzure(t *testing.T) {
	azurite, logs, port := servers.Installed(t, "SPARKTUNE_TEST_AZURITE", "npm"), realLogs(t), servers.FreePort(t)
	endpoint, key, sas := "http://127.0.0.1:"+port+"/"+azureAccount, base64.StdEncoding.EncodeToString([]byte(azureKey)), accountSAS()
	put := func(path, query string, content []byte) bool {
		request := must(http.NewRequest(http.MethodPut, must(url.JoinPath(endpoint, "spark", path))+"?"+query+sas.Encode(), bytes.NewReader(content)))
		request.Header.Set("x-ms-blob-type", "BlockBlob")
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusCreated
	}
	servers.Serve(t, t.TempDir(), func() bool { return put("", "restype=container&", nil) }, "env", "AZURITE_ACCOUNTS="+azureAccount+":"+key,
		azurite, "--blobHost", "127.0.0.1", "--blobPort", port, "--disableTelemetry", "--inMemoryPersistence", "--silent")
	objects := objectsFor(logs)
	// An account with a hierarchical namespace lists each folder as an empty blob.
	objects["my logs/"+realRollingLog] = nil
	for name, content := range objects {
		if !put(name, "", content) {
			t.Fatalf("%s was refused", name)
		}
	}

	const container = "abfss://spark@" + azureAccount + ".dfs.core.windows.net/"
	atAzurite := "AZURE_STORAGE_SERVICE_ENDPOINT=" + endpoint
	withKey := newUser(t, atAzurite, "AZURE_STORAGE_KEY="+key)
	withKey.readsLikeLocal(t, logs, container+"my logs")
	equal(t, "runs in a paged listing", withKey.imports(container+"many").NewRuns, manyLogs)

	withSAS := newUser(t, atAzurite)
	withSAS.fails(1, "check AZURE_STORAGE_KEY", "import", container+"my logs")
	withSAS.readsLikeLocal(t, logs, container+"my logs?"+sas.Encode())
	withSAS.keepsSecret(url.QueryEscape(sas.Get("sig")), withSAS.Run("sparktune", "show", "shapes"))
}
