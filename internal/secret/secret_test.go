package secret

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`--password --db-pass PGPASSWORD spark.hadoop.fs.s3a.access.key fs.oss.accessKeyId fs.oss.accessKeySecret apikey
		--api-key fs.azure.account.key.acct.dfs.core.windows.net fs.s3a.session.token AWS_SECRET_ACCESS_KEY --auth X-Amz-Signature ssl.keyStorePassword
		spark.my.secretvalue spark.executorEnv.API_TOKENS fs.azure.sas.box.acct.blob.core.windows.net OPENAI_KEY basic.auth.user.info --sk
		--dbpass spark.executorEnv.DBPASS --passcode --pass --hivepass KAFKAPASS -Dapi.key -DaccessKey -Dpw -Djwt`) {
		if !IsName(name) {
			t.Errorf("%s is not taken for a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`--tokenizer --max-tokens --partition-key --password-file fs.s3a.aws.credentials.provider spark.authenticate --author --bypass --firstpass --task ss_store_sk PARTITION_KEY`) {
		if IsName(name) {
			t.Errorf("%s is taken for a secret", name)
		}
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"jdbc:mysql://db/x?user=a&password=p,1&ssl=true":       "jdbc:mysql://db/x?user=a&password=***&ssl=true",
		"postgres://etl:p@ss@db:5432/x":                        "postgres://etl:***@db:5432/x",
		"mysql://u:pw/ab@h u:pw@tcp(h)/db https://abc@git/x":   "mysql://u:***@h u:***@tcp(h)/db https://***@git/x",
		"abfss://box@acct/x;password={a;b};auth=true":          "abfss://box@acct/x;password=***;auth=true",
		`{\"password\":\"pw\"} aes_decrypt(a,'k')`:             `{\"password\":\"***\"} aes_decrypt(a,'***')`,
		"options(`password` 'pw')":                             "options(`password` '***')",
		"pg://etl@srv:pw@srv/db https://me@corp.com:pw@repo/m": "pg://etl@srv:***@srv/db https://me@corp.com:***@repo/m",
		"https://abc@git:8443/x abfss://box@acct:443/a@b":      "https://***@git:8443/x abfss://box@acct:443/a@b",
		`'required password=\'pw\';' aes_decrypt(a, "k")`:      `'required password=\'***\';' aes_decrypt(a, "***")`,
		"jdbc:oracle:thin:scott/tiger@db":                      "jdbc:oracle:thin:scott/***@db",
		`OPTIONS (user 'a', password 'it\'s', "token" "b c")`:  `OPTIONS (user 'a', password '***', "token" "***")`,
		`{"api_key": "k1", "n": 1}`:                            `{"api_key": "***", "n": 1}`,
		"app.py --token abc --verbose --secret --next":         "app.py --token *** --verbose --secret --next",
		"(spark.my.secret,abc)\n(spark.master,yarn)":           "(spark.my.secret,***)\n(spark.master,yarn)",
		"Authorization: Bearer abcdefgh1":                      "Authorization: Bearer ***",
		"-Djavax.net.ssl.keyStorePassword=x -Xss4m":            "-Djavax.net.ssl.keyStorePassword=*** -Xss4m",
		"-Ddb.password=Tr0&ub;4 -Dpwd=12&345; token=&a=1":      "-Ddb.password=*** -Dpwd=***; token=&a=1",
		"host=db password=;Xy9;ssl=true":                       "host=db password=***;ssl=true",
		"password 'a''b' 'c', user '', token '', url 'u'":      "password '***', user '', token '', url 'u'",
		"post to https://hooks.slack.com/services/T0/B0/x now": "post to https://hooks.slack.com/*** now",
		"s3a://lake/api/webhooks/orders":                       "s3a://lake/api/webhooks/orders",
		"key AKIA0123456789ABCDEF used":                        "key *** used",
		"the token expired; see hdfs://nn:8020/a@b, task-1234": "the token expired; see hdfs://nn:8020/a@b, task-1234",
	} {
		if got := new(Masker).Text(text); got != want {
			t.Errorf("%s\nbecame %s", text, got)
		}
	}
}

func TestAPlainWordIsMaskedUnlessItIsAPartOfADottedName(t *testing.T) {
	masker := NewMasker(nil, []string{"--password", "root", "--token", "root2"})
	if got := masker.Text("root.etl -proot a.root2 as root."); got != "root.etl -p*** a.*** as ***." {
		t.Error(got)
	}
}

func TestArgs(t *testing.T) {
	args := []string{"--conf=spark.a.secret=x y&z", "--password", "-a b", "-p", "pw12", "-p", "200", "zX9aQ4mB7cL2pR8tY5wK1", "in=s3://b/from-env-1", "daily_report_2027_v2_final", "1", "--use-auth", "true", "--user", "bob:pw"}
	masker := NewMasker([]string{"DB_PASSWORD=from-env-1", "PWD=/home/etl", "USE_TOKEN=1"}, args)
	want := []string{"--conf=spark.a.secret=***", "--password", "***", "-p", "***", "-p", "200", "***", "in=s3://b/***", "daily_report_2027_v2_final", "1", "--use-auth", "true", "--user", "bob:***"}
	if got := masker.Args(args); !slices.Equal(got, want) {
		t.Errorf("the command became %q", got)
	}
	if got := masker.Text("login pw12 failed"); got != "login *** failed" {
		t.Errorf("a known secret in other text became %q", got)
	}
	if got := Certain(args); got[2] != Mask || got[4] != "pw12" {
		t.Errorf("what is certain is %q", got)
	}
}

func TestAVariableHoldsASecretUnlessItNamesAFile(t *testing.T) {
	folder, long := t.TempDir(), "/"+strings.Repeat("a", 300)
	masker := NewMasker([]string{"AWS_SECRET_ACCESS_KEY=/Jalr/XUtn", "DB_PASSWORD=Zorkpw77\r", "CREDENTIALS=" + folder, "OLDPWD=/long/gone", "USE_AUTH=false\r", "TOKEN=" + long}, nil)
	if got, want := masker.Text(long+" /Jalr/XUtn Zorkpw77 false /long/gone "+folder), "*** *** *** false /long/gone "+folder; got != want {
		t.Error(got)
	}
}

func TestAShortVariableIsASecretOnlyAsAWholeArgument(t *testing.T) {
	args := []string{"spark-submit", "etl.py", "scott", "tiger", "true"}
	masker := NewMasker([]string{"DB_PASSWORD=tiger", "HIVE_PASSWORD=spark", "USE_AUTH=true", "TOKEN="}, append(args, ""))
	if got := strings.Join(masker.Args(args), " "); got != "spark-submit etl.py scott *** true" {
		t.Error(got)
	}
}

func TestTheValueOfASetIsMaskedToItsEnd(t *testing.T) {
	args := []string{"-e", "SET pw = Correct horse,battery; set pw=an other; select 1"}
	masker := NewMasker(nil, args)
	if got := masker.Args(args)[1] + " " + masker.Text("set pw=correct horse, battery"); got != "SET pw = ***; set pw=***; select 1 set pw=***" {
		t.Error(got)
	}
}

func TestASecretBeforeASemicolonIsKnownByItself(t *testing.T) {
	var masker Masker
	masker.LearnFrom("set db.password=hunter2;select 1")
	if got := masker.Text("denied: hunter2"); got != "denied: ***" {
		t.Error(got)
	}
}

func TestAPasswordWithAQuoteIsKnownAsTheJobGetsIt(t *testing.T) {
	var masker Masker
	masker.LearnFrom("options (password 'hunter22''x', token 'abcd' 'ef')")
	if got := masker.Text("hunter22'x hunter22x abcd'ef abcdef"); got != "*** *** *** ***" {
		t.Error(got)
	}
}

func TestWhatFollowsASecretInSQLOrAURLIsKept(t *testing.T) {
	args := []string{"-e", "set db.password=hunter2;select 1", "https://h/x?token=abcd1234&commit"}
	want := []string{"-e", "set db.password=***;select 1", "https://h/x?token=***&commit"}
	if got, certain := NewMasker(nil, args).Args(args), Certain(args); !slices.Equal(got, want) || !slices.Equal(certain, want) {
		t.Errorf("the command became %q and %q", got, certain)
	}
}

func TestOnlySecretsThatReachTheJobCount(t *testing.T) {
	environ := []string{"CI_TOKEN=abcdefgh"}
	if NewMasker(environ, []string{"etl.py"}).JobHasSecrets() {
		t.Error("a variable that the command does not use counted")
	}
	for _, args := range [][]string{{"etl.py", "abcdefgh"}, {"--password", "x"}} {
		if !NewMasker(environ, args).JobHasSecrets() {
			t.Errorf("%q has no secrets", args)
		}
	}
}

func TestATemplateIsFilledFromTheEnvironment(t *testing.T) {
	args := []string{"--token", "first", "ftp://u:second@h", "$HOME"}
	template := NewMasker(nil, args).Template(args)
	values := map[string]string{"SPARKTUNE_SECRET_1": "first"}
	if _, missing := Fill(template, func(name string) string { return values[name] }); !slices.Equal(missing, []string{"SPARKTUNE_SECRET_2"}) {
		t.Errorf("%q misses %q", template, missing)
	}
	values["SPARKTUNE_SECRET_2"] = "second"
	if filled, _ := Fill(template, func(name string) string { return values[name] }); !slices.Equal(filled, args) {
		t.Errorf("%q was filled to %q", template, filled)
	}
}

func TestASecretSplitOverWritesIsMasked(t *testing.T) {
	var masker Masker
	masker.Learn("-----BEGIN-----\nc2VjcmV0\n-----END-----")
	var output strings.Builder
	writer := masker.Writer(&output)
	for reader, one := iotest.OneByteReader(strings.NewReader("key c2VjcmV0\npassword=abc")), make([]byte, 1); ; {
		if _, err := reader.Read(one); err != nil {
			break
		}
		_, _ = writer.Write(one)
	}
	if _ = writer.Close(); output.String() != "key ***\npassword=***" {
		t.Errorf("the output is %q", &output)
	}
}

func FuzzANamedSecretNeverSurvives(f *testing.F) {
	f.Add("a='b' --token ", "x y")
	f.Fuzz(func(t *testing.T, other, value string) {
		args := []string{other, "--conf", "spark.db.password=\x00\x01" + value, "echo \x00\x01" + value + "?" + other}
		if len(value) < 2 || strings.Contains(other+value, "\x01") {
			t.Skip()
		}
		if masked := NewMasker(nil, args).Args(args); strings.Contains(strings.Join(masked, ""), "\x01") {
			t.Errorf("the command became %q", masked)
		}
	})
}

func TestManySecretsAreMaskedAsFewAre(t *testing.T) {
	const text, want = "hunter2 ran spark.root.x as root, hunter2", "*** ran spark.root.x as ***, ***"
	m := new(Masker)
	m.Learn("root")
	m.Learn("hunter2")
	for i := range 2 * manySecrets {
		if got := m.Clone().Text(text); got != want {
			t.Fatalf("with %d more secrets it gives %q", i, got)
		}
		m.Learn(fmt.Sprint("other-", i))
	}
}
