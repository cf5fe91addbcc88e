package query_test

import (
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/config/apiv1/configpb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/kiso-iac/kiso/internal/api/query"
)

// deployment has a secret in an input and in its repository's URL, which no query may tell from another.
func deployment(secret string) *configpb.Deployment {
	return &configpb.Deployment{
		Name: "web", State: configpb.Deployment_ACTIVE, Labels: map[string]string{"env": "prd"}, CreateTime: timestamppb.New(time.Unix(1e9, 0)),
		Blueprint: &configpb.Deployment_TerraformBlueprint{TerraformBlueprint: &configpb.TerraformBlueprint{
			Source:      &configpb.TerraformBlueprint_GitSource{GitSource: &configpb.GitSource{Repo: new("https://u:" + secret + "@example.com/r")}},
			InputValues: map[string]*configpb.TerraformVariable{"v": {InputValue: structpb.NewStringValue(secret)}},
		}},
	}
}

func FuzzFilter(f *testing.F) {
	f.Add(`state = ACTIVE AND labels.env:* OR -name:"x"`)
	f.Add(`createTime >= "2001-01-02T03:04:05Z" (NOT name < 5)`)
	f.Add(`terraform_blueprint.git_source.repo:a`)
	f.Add(`terraformBlueprint.inputValues.v.inputValue.stringValue = a`)
	f.Add(`f(a, b) = 1.5`)
	f.Fuzz(func(t *testing.T, text string) {
		matches, err := query.ParseFilter(text, &configpb.Deployment{})
		if err != nil {
			return
		}
		if matches(deployment("a")) != matches(deployment("z")) {
			t.Error("it tells one secret from another")
		}
		opposite, err := query.ParseFilter("NOT ("+text+")", &configpb.Deployment{})
		if err != nil || strings.TrimSpace(text) == "" {
			return
		}
		for _, m := range []proto.Message{deployment("a"), &configpb.Deployment{}} {
			if matches(m) == opposite(m) {
				t.Errorf("it and its opposite both say %t of %v", matches(m), m)
			}
		}
	})
}

func FuzzOrder(f *testing.F) {
	f.Add("state, create_time desc")
	f.Add(" labels.env  asc,name ")
	f.Add("terraform_blueprint.git_source.repo")
	f.Fuzz(func(t *testing.T, text string) {
		compare, err := query.ParseOrder(text, &configpb.Deployment{})
		if err != nil || compare == nil {
			return
		}
		a, empty := deployment("a"), &configpb.Deployment{}
		if compare(a, deployment("z")) != 0 {
			t.Error("it tells one secret from another")
		}
		if compare(a, empty) != -compare(empty, a) {
			t.Error("it is no order")
		}
	})
}
