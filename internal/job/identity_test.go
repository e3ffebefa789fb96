package job

import (
	"strings"
	"testing"
)

func id(arguments string) string {
	return ApplicationIdentity("/jobs/etl.jar", "com.example.Etl", strings.Fields(arguments)).ID()
}

func TestWhatChangesFromRunToRunKeepsTheJob(t *testing.T) {
	for _, pair := range [][2]string{
		{"--date 2027-01-31", "--date 2026-12-01"},
		{"--date 2027-01-31", "--date 20261201"},
		{"31-Jan-2027 2027/January/31 31JAN2027", "1-Feb-2027 2027/February/01 01FEB2027"},
		{"--date 31/01/2027", "--date 1.2.2027"},
		{"s3://b/dt=20270131/in s3://b/2027/01/31/", "s3://b/dt=20270201/in s3://b/2027/2/1/"},
		{"/d/year=2027/month=01/day=31/hour=23", "/d/year=2028/month=2/day=1/hour=0"},
		{"报表2027年1月31日 2027年2月", "报表2027年2月1日 2027年12月"},
		{"--year 2027 --month 1", "--year 2028 --month 12"},
		{"2027-01-31T02:00:00+00:00", "2027-02-01T14:30:59.123456Z"},
		{"sales_2027_01_31.csv 2027-01", "sales_2027_02_01.csv 2026-12"},
		{"--from 1798899723 --to 1798899723393", "--from 1798986123 --to 1798986123001"},
		{"--hour-key 2027013123", "--hour-key 2027020100"},
		{"/tmp/0b5d6f2e-3c1a-4e8f-9d7b-1a2b3c4d5e6f/x", "/tmp/FFFFFFFF-0000-4e8f-9d7b-20270131aaaa/x"},
		{"scheduled__2027-01-31T00:00:00+00:00", "manual__2027-02-01T09:13:00.5+00:00"},
		{"--run-id 4711 run_id=ab12", "--run-id 4712 run_id=cd34"},
		{"0000012-270131000000123-oozie-oozi-W", "0000345-270201000000999-oozie-oozi-W"},
		{"--batch-id=11 --run-id abc hh=01 1798899723.5 1798899723393001", "--batch-id=12 --run-id def hh=02 1798986123.25 1798986123001777"},
		{"--password old jdbc:mysql://u:old@db/x", "--password new jdbc:mysql://u:new@db/x"},
	} {
		if id(pair[0]) != id(pair[1]) {
			t.Errorf("%q and %q are two jobs", maskArguments(strings.Fields(pair[0])), maskArguments(strings.Fields(pair[1])))
		}
	}
}

func TestWhatAJobDoesTellsItFromOthers(t *testing.T) {
	for _, pair := range [][2]string{
		{"--region eu", "--region us"},
		{"--rows 1500000000", "--rows 2000000000"},
		{"--rows 20000000", "--rows 19000000"},
		{"--shard 12", "--shard 13"},
		{"--account 920270131", "--account 920270201"},
		{"--tokenizer bert", "--tokenizer gpt"},
		{"--key user_id", "--key order_id"},
		{"--pass 1", "--pass 2"},
		{"a b", "b a"},
	} {
		if id(pair[0]) == id(pair[1]) {
			t.Errorf("%q and %q are one job", pair[0], pair[1])
		}
	}
	if ApplicationIdentity("/jobs/etl.jar", "com.example.Other", nil).ID() == id("") {
		t.Error("two classes in one jar are one job")
	}
}

func TestSQLIdentity(t *testing.T) {
	of := func(sql, database string) string { return SQLIdentity([]string{sql}, database).ID() }
	daily := of("select a from t where d='2027-01-31 00:00:00'", "sales")
	if of("select a from t where d='2027-02-01 12:30:00'", "Sales") != daily {
		t.Error("another day is another job")
	}
	if of("select a from t where(a_sk=b_sk) and store_sk=1", "") == of("select a from t where(a_sk=b_sk) and store_sk=7", "") {
		t.Error("a surrogate key was taken for a secret")
	}
	if of("select b from t where d='2027-01-31 00:00:00'", "sales") == daily || of("select a from t where d='2027-01-31 00:00:00'", "test") == daily {
		t.Error("other SQL, or another database, is the same job")
	}
}
