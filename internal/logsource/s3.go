package logsource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/sparktune/sparktune/internal/remote"
)

// s3Account is how to reach a bucket in a store that speaks S3's protocol.
type s3Account struct {
	bucket, endpoint, region string
	keys                     credentials.Value
	// providers are asked in turn when there are no keys.
	providers []credentials.Provider
	// bearer is an OAuth token, which Google takes in place of keys.
	bearer string
	// variables names the settings to check when access is refused.
	variables string
}

func awsAccount(bucket string, site remote.Site, conf map[string]string) s3Account {
	setting := func(name string) string { return cmp.Or(conf["fs.s3a.bucket."+bucket+"."+name], conf["fs.s3a."+name]) }
	account := s3Account{
		bucket:    bucket,
		endpoint:  cmp.Or(site.Getenv("AWS_ENDPOINT_URL_S3"), site.Getenv("AWS_ENDPOINT_URL"), setting("endpoint"), "s3.amazonaws.com"),
		region:    cmp.Or(site.Getenv("AWS_REGION"), site.Getenv("AWS_DEFAULT_REGION"), setting("endpoint.region")),
		keys:      cmp.Or(keysIn(site.Getenv, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"), keysIn(setting, "access.key", "secret.key", "session.token")),
		providers: []credentials.Provider{&credentials.FileAWSCredentials{Filename: site.Getenv("AWS_SHARED_CREDENTIALS_FILE"), Profile: site.Getenv("AWS_PROFILE")}},
		variables: "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION",
	}
	if !strings.Contains(account.endpoint, "://") && setting("connection.ssl.enabled") == "false" {
		account.endpoint = "http://" + account.endpoint
	}
	// A pod's or a task's role does not come from the instance's metadata service.
	hasRole := site.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")+site.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")+site.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI") != ""
	if hasRole || !strings.EqualFold(site.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		account.providers = append(account.providers, &credentials.IAM{Client: &http.Client{Timeout: remote.ConnectLimit / 4}})
	}
	return account
}

func ossAccount(host string, site remote.Site, conf map[string]string) s3Account {
	setting := func(name string) string { return conf["fs.oss."+name] }
	bucket, endpoint, _ := strings.Cut(host, ".")
	return s3Account{
		bucket:    bucket,
		endpoint:  cmp.Or(endpoint, site.Getenv("OSS_ENDPOINT"), setting("endpoint")),
		region:    cmp.Or(site.Getenv("OSS_REGION"), "us-east-1"),
		keys:      cmp.Or(keysIn(site.Getenv, "OSS_ACCESS_KEY_ID", "OSS_ACCESS_KEY_SECRET", "OSS_SESSION_TOKEN"), keysIn(setting, "accessKeyId", "accessKeySecret", "securityToken")),
		variables: "OSS_ACCESS_KEY_ID, OSS_ACCESS_KEY_SECRET and OSS_ENDPOINT",
	}
}

func googleAccount(bucket string, site remote.Site) s3Account {
	return s3Account{
		bucket:    bucket,
		endpoint:  cmp.Or(site.Getenv("GCS_ENDPOINT"), "storage.googleapis.com"),
		region:    "auto",
		keys:      keysIn(site.Getenv, "GCS_ACCESS_KEY_ID", "GCS_SECRET_ACCESS_KEY", ""),
		bearer:    site.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN"),
		variables: "GOOGLE_OAUTH_ACCESS_TOKEN, or GCS_ACCESS_KEY_ID and GCS_SECRET_ACCESS_KEY",
	}
}

// keysIn returns the zero value unless the id is set, so that keys from two places are never mixed.
func keysIn(lookUp func(string) string, id, secret, token string) credentials.Value {
	if lookUp(id) == "" {
		return credentials.Value{}
	}
	return credentials.Value{AccessKeyID: lookUp(id), SecretAccessKey: lookUp(secret), SessionToken: lookUp(token)}
}

func openS3(ctx context.Context, at address, site remote.Site) (folder, error) {
	conf, err := site.HadoopConf()
	if err != nil {
		return folder{}, err
	}
	var account s3Account
	switch at.Scheme {
	case "oss":
		account = ossAccount(at.Host, site, conf)
	case "gs":
		account = googleAccount(at.Host, site)
	default:
		account = awsAccount(at.Host, site, conf)
	}
	if secret, given := at.User.Password(); given {
		account.keys = credentials.Value{AccessKeyID: at.User.Username(), SecretAccessKey: secret}
	}
	transport, err := site.Transport(ctx)
	if err != nil {
		return folder{}, err
	}
	client, err := account.connect(transport)
	if err != nil {
		return folder{}, err
	}
	found, err := listTree(s3Bucket{ctx, client, account}, at.root())
	found.release = transport.CloseIdleConnections
	return found, err
}

func (a s3Account) connect(transport http.RoundTripper) (*minio.Client, error) {
	if !strings.Contains(a.endpoint, "://") {
		a.endpoint = "https://" + a.endpoint
	}
	endpoint, err := url.Parse(a.endpoint)
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("its endpoint is missing or is no URL; check %s", a.variables)
	}
	options := &minio.Options{Secure: endpoint.Scheme != "http", Transport: transport, Region: a.region, MaxRetries: remote.Tries}
	switch {
	case a.keys.AccessKeyID != "":
		options.Creds = credentials.NewStaticV4(a.keys.AccessKeyID, a.keys.SecretAccessKey, a.keys.SessionToken)
	case a.bearer != "":
		options.Creds, options.Transport = credentials.NewStaticV4("", "", ""), withBearer{transport, a.bearer}
	default:
		options.Creds = credentials.NewChainCredentials(a.providers)
		// Without this, each request to a public bucket would ask every provider again.
		if found, err := options.Creds.GetWithContext(nil); err != nil || found.AccessKeyID == "" {
			options.Creds = credentials.NewStaticV4("", "", "")
		}
	}
	return minio.New(endpoint.Host, options)
}

type withBearer struct {
	http.RoundTripper
	token string
}

func (b withBearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.RoundTripper.RoundTrip(request)
}

type s3Bucket struct {
	ctx     context.Context
	client  *minio.Client
	account s3Account
}

func (b s3Bucket) objects(prefix string) iter.Seq2[object, error] {
	return func(yield func(object, error) bool) {
		for info := range b.client.ListObjectsIter(b.ctx, b.account.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
			if !yield(object{info.Key, info.Size, info.LastModified}, b.explain(info.Err)) {
				return
			}
		}
		// The client ends a cancelled listing as if it were whole.
		if err := b.ctx.Err(); err != nil {
			yield(object{}, err)
		}
	}
}

func (b s3Bucket) download(key string) (io.ReadCloser, error) {
	content, _, _, err := minio.Core{Client: b.client}.GetObject(b.ctx, b.account.bucket, key, minio.GetObjectOptions{})
	return content, b.explain(err)
}

// explain gives a refusal's code without its message, which can quote the key.
func (b s3Bucket) explain(err error) error {
	refused, answered := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !answered:
		return remote.NetworkError(err)
	case refused.StatusCode == http.StatusNotFound:
		return fmt.Errorf("the server answered %s; check the bucket and the path", refused.Code)
	}
	return fmt.Errorf("the server answered %s; check %s", refused.Code, b.account.variables)
}
