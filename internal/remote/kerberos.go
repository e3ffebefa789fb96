package remote

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// Kerberos logs in with the site's client keytab or, without one, with the ticket that kinit left.
func (s Site) Kerberos() (*client.Client, error) {
	file := cmp.Or(s.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	settings, err := config.Load(file)
	if err != nil && !errors.As(err, new(config.UnsupportedDirective)) {
		return nil, fmt.Errorf("it needs Kerberos, but %s cannot be read (%w); set KRB5_CONFIG", file, err)
	}
	if file := strings.TrimPrefix(s.Getenv("KRB5_CLIENT_KTNAME"), "FILE:"); file != "" {
		return logInWithKeytab(file, settings)
	}
	file = strings.TrimPrefix(cmp.Or(s.Getenv("KRB5CCNAME"), fmt.Sprint("/tmp/krb5cc_", os.Getuid())), "FILE:")
	user, err := logInWithTicket(file, settings)
	if err != nil {
		return nil, fmt.Errorf("it needs Kerberos, but %s holds no ticket (%w); run kinit with KRB5CCNAME set to a file, or set KRB5_CLIENT_KTNAME to a keytab", file, err)
	}
	return user, nil
}

func logInWithTicket(file string, settings *config.Config) (user *client.Client, err error) {
	// The library indexes past the end of a cache that is empty or cut off.
	defer func() {
		if recover() != nil {
			user, err = nil, errors.New("the file is damaged")
		}
	}()
	cache, err := credentials.LoadCCache(file)
	if err != nil {
		return nil, err
	}
	return client.NewFromCCache(cache, settings, client.DisablePAFXFAST(true))
}

func logInWithKeytab(file string, settings *config.Config) (*client.Client, error) {
	keys, err := keytab.Load(file)
	// The library's error can quote the file's bytes, which are keys.
	if err != nil || len(keys.Entries) == 0 {
		return nil, fmt.Errorf("KRB5_CLIENT_KTNAME: %s is not a keytab that can be read", file)
	}
	principal := keys.Entries[0].Principal
	user := client.NewWithKeytab(strings.Join(principal.Components, "/"), principal.Realm, keys, settings, client.DisablePAFXFAST(true))
	if err := user.Login(); err != nil {
		return nil, fmt.Errorf("Kerberos did not accept the keytab %s: %w", file, err)
	}
	return user, nil
}
