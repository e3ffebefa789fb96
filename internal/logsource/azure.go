package logsource

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sparktune/sparktune/internal/remote"
)

const azureAPIVersion = "2021-08-06"

// azureContainer uses the Blob service's REST API, which serves Data Lake accounts too. Two calls
// are all that is needed, and Azure's SDK would slow the start of every wrapped job.
type azureContainer struct {
	ctx       context.Context
	transport *http.Transport
	location  url.URL
	account   string
	// One of these lets it in. With none, the container must be public.
	signature url.Values
	key       []byte
	bearer    string
}

func openAzure(ctx context.Context, at address, site remote.Site) (folder, error) {
	account, _, _ := strings.Cut(at.Host, ".")
	if at.User.Username() == "" || account == "" {
		return folder{}, fmt.Errorf("it names no container; write %s://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH", at.Scheme)
	}
	conf, err := site.HadoopConf()
	if err != nil {
		return folder{}, err
	}
	blobHost := strings.Replace(at.Host, ".dfs.", ".blob.", 1)
	endpoint, err := url.Parse(cmp.Or(site.Getenv("AZURE_STORAGE_SERVICE_ENDPOINT"), "https://"+blobHost))
	if err != nil {
		return folder{}, errors.New("AZURE_STORAGE_SERVICE_ENDPOINT is not a URL")
	}
	container := azureContainer{ctx: ctx, location: *endpoint, account: account, bearer: site.Getenv("AZURE_STORAGE_ACCESS_TOKEN")}
	container.location.Path = strings.TrimSuffix(endpoint.Path, "/") + "/" + at.User.Username()
	signature := cmp.Or(at.RawQuery, site.Getenv("AZURE_STORAGE_SAS_TOKEN"))
	if container.signature, err = url.ParseQuery(strings.TrimPrefix(signature, "?")); err != nil {
		return folder{}, errors.New("the SAS token is not well formed; copy it again")
	}
	key := cmp.Or(site.Getenv("AZURE_STORAGE_KEY"), conf["fs.azure.account.key."+at.Host], conf["fs.azure.account.key."+blobHost])
	if container.key, err = base64.StdEncoding.DecodeString(key); err != nil {
		return folder{}, errors.New("the account key is not in base64; check AZURE_STORAGE_KEY")
	}
	if container.transport, err = site.Transport(ctx); err != nil {
		return folder{}, err
	}
	found, err := listTree(container, at.root())
	found.release = container.transport.CloseIdleConnections
	return found, err
}

type azureListing struct {
	XMLName xml.Name `xml:"EnumerationResults"`
	Blobs   []struct {
		Name     string
		Size     int64  `xml:"Properties>Content-Length"`
		Modified string `xml:"Properties>Last-Modified"`
	} `xml:"Blobs>Blob"`
	NextMarker string
}

func (c azureContainer) objects(prefix string) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		query := url.Values{"restype": {"container"}, "comp": {"list"}, "maxresults": {"1000"}}
		if prefix != "" {
			query.Set("prefix", prefix)
		}
		for {
			page, err := c.listPage(query)
			if err != nil {
				yield(object{}, err)
				return
			}
			for _, blob := range page.Blobs {
				modified, _ := http.ParseTime(blob.Modified)
				if !yield(object{blob.Name, blob.Size, modified}, nil) {
					return
				}
			}
			if page.NextMarker == "" {
				return
			}
			query.Set("marker", page.NextMarker)
		}
	}
}

func (c azureContainer) listPage(query url.Values) (page azureListing, err error) {
	body, err := c.get("", maps.Clone(query))
	if err != nil {
		return page, err
	}
	defer body.Close()
	if err := xml.NewDecoder(body).Decode(&page); err != nil {
		return page, fmt.Errorf("the answer is not a list of blobs: %w", err)
	}
	return page, nil
}

func (c azureContainer) download(key string) (io.ReadCloser, error) {
	return c.get("/"+key, url.Values{})
}

func (c azureContainer) get(below string, query url.Values) (io.ReadCloser, error) {
	maps.Copy(query, c.signature)
	target := c.location
	target.Path, target.RawQuery = target.Path+below, strings.ReplaceAll(query.Encode(), "+", "%20")
	body, err := remote.Request{URL: &target, Authorize: c.authorize}.Send(c.ctx, c.transport)
	switch status := remote.StatusOf(err); {
	case status == http.StatusNotFound:
		err = fmt.Errorf("%w; check the container and the path", err)
	case status >= 400 && status < 500:
		err = fmt.Errorf("%w; check AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN or AZURE_STORAGE_ACCESS_TOKEN", err)
	}
	return body, err
}

func (c azureContainer) authorize(request *http.Request) error {
	date := time.Now().UTC().Format(http.TimeFormat)
	request.Header.Set("x-ms-date", date)
	request.Header.Set("x-ms-version", azureAPIVersion)
	switch {
	case len(c.signature) > 0:
	case c.bearer != "":
		request.Header.Set("Authorization", "Bearer "+c.bearer)
	case len(c.key) > 0:
		// Shared Key signs the method, eleven standard headers that a plain GET lacks, Azure's own headers and the resource.
		mac := hmac.New(sha256.New, c.key)
		fmt.Fprintf(mac, "GET%sx-ms-date:%s\nx-ms-version:%s\n/%s%s", strings.Repeat("\n", 12), date, azureAPIVersion, c.account, request.URL.EscapedPath())
		query := request.URL.Query()
		for _, name := range slices.Sorted(maps.Keys(query)) {
			fmt.Fprintf(mac, "\n%s:%s", name, query.Get(name))
		}
		request.Header.Set("Authorization", "SharedKey "+c.account+":"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return nil
}
