"""Small Maven builds."""


def dependency(coordinates):
    group, artifact, version = coordinates.split(":")
    named = f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"
    return f"<dependency>{named}</dependency>"


def pom(name="shop", needs=("junit:junit:4.13.2",), surefire="", release=8, rest=""):
    return f"""
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>shop</groupId><artifactId>{name}</artifactId><version>1</version>{rest}
          <properties>
            <maven.compiler.release>{release}</maven.compiler.release>
            <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
          </properties>
          <dependencies>{"".join(map(dependency, needs))}</dependencies>
          <build><plugins>
            <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
            <plugin>
              <artifactId>maven-surefire-plugin</artifactId><version>3.5.4</version>
              <configuration>{surefire}</configuration>
            </plugin>
          </plugins></build>
        </project>
    """
