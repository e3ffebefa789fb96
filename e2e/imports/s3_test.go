package imports

import (
	"bytes"
	"fmt"
	"net/url"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/sparktune/sparktune/e2e/servers"
	"github.com/sparktune/sparktune/e2e/sparktest"
)

const s3Key, s3Secret = "tester", "hunter2/s3+secret"

// startS3 serves files from the bucket "spark", and returns the endpoint.
func startS3(t *testing.T, files map[string][]byte) string {
	weed, folder := servers.Installed(t, "SPARKTUNE_TEST_SEAWEEDFS", "micromamba"), sparktest.Shell{TB: t, Dir: t.TempDir()}
	folder.Write("s3.json", fmt.Sprintf(`{"identities": [{"name": "tester", "credentials": [{"accessKey": %q, "secretKey": %q}], "actions": ["Admin"]}]}`, s3Key, s3Secret))
	port := servers.FreePort(t)
	argv := []string{weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.peers=none",
		"-master.volumeSizeLimitMB=16", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.port=" + port, "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"}
	for _, name := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		argv = append(argv, "-"+name+"="+servers.FreePort(t))
	}
	client := must(minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4(s3Key, s3Secret, ""), Region: "us-east-1"}))
	servers.Serve(t, folder.Dir, func() bool { return client.MakeBucket(t.Context(), "spark", minio.MakeBucketOptions{}) == nil }, argv...)
	for name, content := range files {
		_, err := client.PutObject(t.Context(), "spark", name, bytes.NewReader(content), int64(len(content)), minio.PutObjectOptions{})
		check(t, err)
	}
	return "http://127.0.0.1:" + port
}

// manyLogs is more than a page of either object store's listing.
const manyLogs = 1010

// objectsFor lays out a folder of real logs, another with a name that starts the same, and a long one.
func objectsFor(logs string) map[string][]byte {
	objects := map[string][]byte{"my logs-old/app": []byte(nightly(1).String())}
	for name, content := range filesIn(logs) {
		objects["my logs/"+name] = content
	}
	for number := range manyLogs {
		objects["many/"+nightly(number).id] = []byte(nightly(number).String())
	}
	return objects
}

func TestS3(t *testing.T) {
	logs := realLogs(t)
	endpoint := startS3(t, objectsFor(logs))
	u := newUser(t, "AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID="+s3Key, "AWS_SECRET_ACCESS_KEY="+s3Secret)
	u.readsLikeLocal(t, logs, "s3a://spark/my logs")
	equal(t, "runs in a paged listing", u.imports("s3://spark/many/").NewRuns, manyLogs)
	u.fails(1, "NoSuchBucket", "import", "s3://absent/logs")

	const folder = "spark/my logs-old"
	inURL := "s3a://" + url.UserPassword(s3Key, s3Secret).String() + "@" + folder
	for name, way := range map[string]struct {
		source, file, content string
		environ               []string
	}{
		"URL": {source: inURL, environ: []string{"AWS_ENDPOINT_URL_S3=" + endpoint}},
		"profile": {source: "s3://" + folder, environ: []string{"AWS_ENDPOINT_URL=" + endpoint, "AWS_PROFILE=logs"},
			file: ".aws/credentials", content: fmt.Sprintf("[logs]\naws_access_key_id=%s\naws_secret_access_key=%s\n", s3Key, s3Secret)},
		"Hadoop": {source: "s3a://" + folder, file: "core-site.xml", content: "<configuration>" + property("fs.s3a.endpoint", endpoint) +
			property("fs.s3a.bucket.spark.access.key", s3Key) + property("fs.s3a.secret.key", s3Secret) + "</configuration>"},
		"OSS": {source: "oss://" + folder, environ: []string{"OSS_ENDPOINT=" + endpoint, "OSS_ACCESS_KEY_ID=" + s3Key, "OSS_ACCESS_KEY_SECRET=" + s3Secret}},
		"GCS": {source: "gs://" + folder, environ: []string{"GCS_ENDPOINT=" + endpoint, "GCS_ACCESS_KEY_ID=" + s3Key, "GCS_SECRET_ACCESS_KEY=" + s3Secret}},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t, way.environ...)
			if way.file != "" {
				u.Write(way.file, way.content)
			}
			u.keepsSecret("hunter2", u.Run("sparktune", "import", way.source), u.Run("sparktune", "show", "Nightly ETL"))
		})
	}

	stranger := newUser(t, "AWS_ENDPOINT_URL="+endpoint)
	stranger.fails(1, "check AWS_ACCESS_KEY_ID", "import", "s3://"+folder)
	stranger.keepsSecret("hunter2", stranger.fails(1, "SignatureDoesNotMatch", "import", "s3a://"+s3Key+":hunter2wrong@"+folder))
}

func property(name, value string) string {
	return "<property><name>" + name + "</name><value>\n  " + value + "\n</value></property>"
}
